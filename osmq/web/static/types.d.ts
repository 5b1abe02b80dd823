// The responses of the API, for `tsc --checkJs`.

declare const maplibregl: typeof import("maplibre-gl");

type Bbox = [west: number, south: number, east: number, north: number];
type Shortcuts = Record<string, () => unknown>;
type ReviewFields = { verdict?: string; note?: string | null; corrected_value?: string | null };
type SaveState = { isFailed: boolean; message?: string; retry?: () => unknown };
type Shape = { geometry: GeoJSON.Geometry; color: string; width: number; caption?: string; label?: string; oneway?: number; isDashed?: boolean };
type Edit = { osm_type: string; osm_id: number; key: string; old_value: string | null; new_value: string | null };
type Legend = { title: string; field: string; is_ramp: boolean; classes: { value: any; label: string; colour: string }[] };
type Job = { action: string; stage: string; state: "running" | "done" | "failed" | "cancelled"; message: string };
type StageState = { stage: string; condition: string; message: string | null };

interface Finding {
  finding_id: number;
  kind: string;
  status: string;
  name: string | null;
  osm_type: string | null;
  osm_id: number | null;
  tag_key: string | null;
  suggested_value: string | null;
  corrected_value: string | null;
  confidence: number;
  impact: number;
  priority: number;
  reason: string;
  lon: number;
  lat: number;
  note: string | null;
  reviewer: string | null;
  reviewed_at: string | null;
  review_id: number | null;
  evidence: Record<string, any>;
  edits: Edit[];
  // Only in the response for one finding.
  geometry?: GeoJSON.Geometry;
  bbox?: Bbox;
  tags?: Record<string, string>;
  links?: Record<string, string>;
  objects?: { is_member: boolean; name: string | null; category: string | null; oneway: number; geometry: GeoJSON.Geometry }[];
  // Set by the page.
  displayedReviewId?: number | null;
  isOutsidePages?: boolean;
}

interface Region {
  sources: string[] | null;
  database: string;
  data_date: string | null;
  refreshed_at: string | null;
  bbox: Bbox | null;
  legends: Record<string, Legend>;
  kinds: { kind: string; stage: string; meaning: string; remedy: string }[];
  stages: StageState[];
  map_layers: { legend: string; stage: string; tile_layer: string; layer_type: string }[];
  label_queues: { stage: string; title: string; noun: string; id_field: string; choices: { label: string; caption: string }[] }[];
  tile_url: string;
  imagery_url: string;
  is_authenticated: boolean;
  collects_regions: boolean;
}

interface Activity {
  last_review_id: number;
  revision: string;
  is_writing: boolean;
  is_truncated: boolean;
  findings: Finding[];
  job: Job | null;
}
