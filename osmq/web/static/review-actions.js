// Verdicts, notes and undo for the selected finding.

import { requestApi } from "./api.js";
import { createButton, createElement, showToast } from "./dom.js";
import { sendToJosm } from "./editors.js";
import { formatSubject } from "./finding-view.js";
import { formatIdentifier } from "./format.js";
import { ReviewClient } from "./reviews.js";
import { SaveTracker } from "./saves.js";
import { getDraft, getReviewerName, promptReviewerName, setDraft } from "./storage.js";

const DRAFT_FIELDS = /** @type {const} */ (["note", "corrected_value"]);
const HTTP_CONFLICT = 409;

/** @param {Finding} finding */
const hasVerdict = (finding) => ["confirmed", "dismissed", "needs_survey"].includes(finding.status);
/** The review that the user saw on opening the finding, even if polling has since brought a newer one. @param {Finding} item */
const getBaseReviewId = (item) => (item.displayedReviewId === undefined ? item.review_id : item.displayedReviewId);

export class ReviewActions {
  client = new ReviewClient();
  /** @type {{item: Finding, reviewId: number | null, fields: ReviewFields, drafts: string[]}[]} */
  #undoStack = [];

  /** @param {import("./findings.js").FindingsPanel} panel */
  constructor(panel) {
    this.panel = panel;
    this.saves = new SaveTracker((findingId) => panel.list.updateSummary(panel.findItem(findingId)));
  }

  /** @param {Finding} item */
  renderForm(item) {
    const createInput = (name, ariaLabel, placeholder, maxLength, onEnter) =>
      createElement("input.text", {
        name, ariaLabel, placeholder, maxLength,
        value: getDraft(item, name),
        oninput: (event) => setDraft(item, name, event.target.value),
        onkeydown: (event) => {
          if (event.key !== "Enter" || event.isComposing) return;
          event.preventDefault();
          event.target.blur();
          onEnter();
        },
      });
    const confirmFinding = () => this.submitVerdict("confirmed");
    const valuePlaceholder = item.tag_key ? `Another value for ${item.tag_key}` : "Another tag, as key=value";
    return [
      item.note && getDraft(item, "note") !== item.note && createElement("p.muted", { dir: "auto" }, `Stored note: ${item.note}`),
      (item.tag_key || item.suggested_value) && createInput("corrected_value", "Corrected value", valuePlaceholder, 255, confirmFinding),
      createInput("note", "Note", "A note for the next reviewer", 2000, () => this.#submitNote(item)),
      createElement("div.actions",
        createButton("Confirm", "C", confirmFinding, "primary"),
        createButton("Dismiss", "D", () => this.submitVerdict("dismissed")),
        createButton("Needs survey", "S", () => this.submitVerdict("needs_survey")),
        hasVerdict(item) && createButton("Reopen", null, () => this.submitVerdict("open", false))),
    ];
  }

  /** @param {string} verdict */
  async submitVerdict(verdict, shouldAdvance = true) {
    const { panel } = this;
    const item = panel.list.selectedItem;
    if (!item || item.status === "fixed") return;
    if (!getReviewerName()) return promptReviewerName(() => this.submitVerdict(verdict, shouldAdvance));
    const drafts = DRAFT_FIELDS.map((field) => getDraft(item, field));
    const [note, value] = drafts.map((draft) => draft.trim());
    // A note of null leaves the stored one unchanged.
    const isNoteChanged = note !== (item.note ?? "").trim();
    const undoEntry = {
      item, drafts,
      reviewId: getBaseReviewId(item),
      fields: { verdict: hasVerdict(item) ? item.status : "open", note: isNoteChanged ? (item.note ?? "") : null, corrected_value: item.corrected_value },
    };
    const fields = { verdict, note: isNoteChanged ? note : null, corrected_value: (verdict === "confirmed" && value) || null };
    const savePromise = this.#saveReview(item, undoEntry.reviewId, fields, () => this.submitVerdict(verdict));
    this.#undoStack.push(undoEntry);
    // The next finding is selected at once, so that a second key press does not review this one again.
    const advancePromise = shouldAdvance && panel.selectNext();
    await savePromise.catch((error) => {
      this.#undoStack = this.#undoStack.filter((entry) => entry !== undoEntry);
      throw error;
    });
    const message = `${verdict === "open" ? "Reopened" : formatIdentifier(verdict)}: ${formatSubject(item)}`;
    showToast(message, { actionButton: createButton("Undo", "U", () => this.undoVerdict()) });
    if (!(await advancePromise) && panel.list.selectedItem === item) await panel.list.selectItem(item, false);
  }

  async undoVerdict() {
    const entry = this.#undoStack.pop();
    if (!entry) return showToast("There is nothing to undo.");
    const { item, reviewId, fields, drafts } = entry;
    await this.#saveReview(item, reviewId, fields, () => this.undoVerdict()).catch((error) => {
      // A stale undo can never succeed, but one that failed for another reason can be retried.
      if (error.status !== HTTP_CONFLICT) this.#undoStack.push(entry);
      throw error;
    });
    for (const [index, field] of DRAFT_FIELDS.entries()) setDraft(item, field, drafts[index]);
    showToast(`${formatIdentifier(fields.verdict)} again: ${formatSubject(item)}`);
    await this.panel.openFinding(item.finding_id, true);
  }

  /** A corrected value is confirmed first, because the server builds the links from the stored edits. */
  async editInJosm() {
    const item = this.panel.list.selectedItem;
    if (!item) return;
    if (getDraft(item, "corrected_value").trim() !== (item.corrected_value ?? "")) {
      if (!getReviewerName()) return promptReviewerName(() => this.editInJosm());
      await this.submitVerdict("confirmed", false);
    }
    await this.client.requestQueue.waitUntilIdle();
    await sendToJosm(await requestApi(`findings/${item.finding_id}`));
  }

  /** @param {Finding} item */
  async #submitNote(item) {
    if (!getReviewerName()) return promptReviewerName(() => this.#submitNote(item));
    await this.#saveReview(item, getBaseReviewId(item), { note: getDraft(item, "note").trim() }, () => this.#submitNote(item));
    showToast("Saved the note.");
  }

  /**
   * If someone else has reviewed the finding, this opens it in its current state, and rethrows.
   * @param {Finding} item @param {number | null} baseReviewId @param {ReviewFields} fields @param {() => unknown} retry
   */
  async #saveReview(item, baseReviewId, fields, retry) {
    const findingId = item.finding_id;
    try {
      const finding = await this.saves.trackSave(findingId, this.client.saveReview(findingId, baseReviewId, fields), retry);
      Object.assign(item, finding);
      // This deletes the drafts that are now stored.
      for (const field of DRAFT_FIELDS) setDraft(item, field, getDraft(item, field));
      this.panel.updateFindings([finding]);
    } catch (error) {
      if (error.status === HTTP_CONFLICT) {
        this.saves.discardSave(findingId);
        await this.panel.openFinding(findingId, true);
      }
      throw error;
    }
  }
}
