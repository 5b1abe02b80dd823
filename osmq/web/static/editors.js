// Passes findings to JOSM and to files.

import { fetchApi } from "./api.js";
import { createElement, showToast } from "./dom.js";
import { buildFilterQuery } from "./filters.js";

/** JOSM responds once its user has allowed the request, so there is no timeout. @param {string} url */
async function requestJosm(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("JOSM does not respond. Start it, and enable Remote Control in its preferences.");
  });
  if (!response.ok) throw new Error(`JOSM refused the request with status ${response.status}.`);
}

/** @param {Finding} finding It must have its `links`. */
export async function sendToJosm({ links, edits }) {
  if (!links.josm) return showToast("This finding is not about an object that can be edited.");
  await requestJosm(links.josm_tags ?? links.josm);
  await requestJosm(links.josm_comment);
  if (links.josm_tags) return showToast("Sent to JOSM. Accept the tags there, and upload.");
  showToast(`Opened in JOSM.${edits.length ? " These changes cannot be sent: make them there, or confirm and download the fixes." : ""}`);
}

/** Downloads an export of the findings that match the filters, other than the status. @param {string} fileName */
export async function downloadExport(fileName) {
  const response = await fetchApi(`export/${fileName}?${buildFilterQuery()}`);
  const href = URL.createObjectURL(await response.blob());
  createElement("a", { href, download: fileName }).click();
  URL.revokeObjectURL(href);
  showToast(`${fileName} has ${response.headers.get("Osmq-Summary")}.`);
}
