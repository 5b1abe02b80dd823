// What the browser keeps across reloads: the reviewer's name, and input that is not stored yet.

import { getElement, getForm } from "./dom.js";

const NAME_KEY = "osmq.reviewer";

export const getReviewerName = () => localStorage.getItem(NAME_KEY);

/** Asks for the reviewer's name, and then calls `onSubmit`. @param {() => unknown} [onSubmit] */
export function promptReviewerName(onSubmit) {
  const form = getForm("name-form");
  const dialog = form.closest("dialog");
  form.reviewer.value = getReviewerName() ?? "";
  form.cancel.onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem(NAME_KEY, form.reviewer.value.trim());
    dialog.close();
    renderReviewerName();
    return onSubmit?.();
  };
  dialog.showModal();
}

export function renderReviewerName() {
  getElement("reviewer").textContent = getReviewerName() ?? "Your name";
}

export const deleteReviewerName = () => localStorage.removeItem(NAME_KEY);

/** @param {Finding} finding @param {"note" | "corrected_value"} field */
const getDraftKey = (finding, field) => `osmq.draft.${finding.finding_id}.${field}`;

/** Returns the draft, or else the stored value. @param {Finding} finding @param {"note" | "corrected_value"} field */
export const getDraft = (finding, field) => localStorage.getItem(getDraftKey(finding, field)) ?? finding[field] ?? "";

/** A `value` that equals the stored one deletes the draft. @param {Finding} finding @param {"note" | "corrected_value"} field @param {string} value */
export function setDraft(finding, field, value) {
  if (value.trim() === (finding[field] ?? "").trim()) localStorage.removeItem(getDraftKey(finding, field));
  else localStorage.setItem(getDraftKey(finding, field), value);
}
