// Polls the server for reviews, jobs and new results, and shows its state in the status bar.

import { requestApi } from "./api.js";
import { createButton, createElement, flattenChildren, getElement, showToast } from "./dom.js";
import { removeCommandHints } from "./format.js";
import { describeIncompleteResults, getStageLabel } from "./region.js";

const POLL_INTERVAL_MS = 2000;
const JOB_VERBS = { refresh: "Retraining", evaluate: "Measuring" };

const waitForNextPoll = () => new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));

/** Rendering the same `text` again would replace a button while it is pressed. @param {string} text @param {HTMLElement} [button] */
function showStatus(text, button) {
  const bar = getElement("status-bar");
  bar.hidden = !text;
  if (bar.firstChild?.textContent !== text) bar.replaceChildren(...flattenChildren([createElement("span", text), button]));
}

const showConnectionError = (error) => showStatus(error.status === 401 ? error.message : `${error.message} Retrying…`);

/** Retries until the database responds. @returns {Promise<[Activity, Region]>} */
export async function fetchInitialState() {
  for (;;) {
    try {
      return [await requestApi("activity"), await requestApi("region")];
    } catch (error) {
      showConnectionError(error);
      await waitForNextPoll();
    }
  }
}

export class ActivityMonitor {
  /** @type {(findings: Finding[]) => unknown} */
  onReviews = () => {};
  /** Reloads the active tab. */
  onResultsChange = async () => {};
  #isReloadNeeded = false;

  /** @param {Activity} activity @param {Region} region */
  constructor(activity, region) {
    this.activity = activity;
    this.region = region;
    this.#renderStatus();
  }

  async runPollLoop() {
    for (;;) {
      await waitForNextPoll();
      if (document.hidden) continue;
      await this.#pollActivity().catch((error) => {
        this.#isReloadNeeded = true;
        showConnectionError(error);
      });
    }
  }

  /** @param {"refresh" | "evaluate"} action @param {string} stage */
  async startJob(action, stage) {
    this.activity.job = await requestApi("job", { action, stage });
    this.#renderStatus();
  }

  async #pollActivity() {
    const previous = this.activity;
    /** @type {Activity} */
    const activity = await requestApi(`activity?after=${previous.last_review_id}`);
    this.activity = activity;
    const hasJobEnded = previous.job?.state === "running" && activity.job?.state !== "running";
    if (hasJobEnded && activity.job) this.#showJobResult(activity.job);
    if (activity.findings.length) this.onReviews(activity.findings);
    this.#isReloadNeeded ||= hasJobEnded || activity.is_truncated || activity.revision !== previous.revision || (previous.is_writing && !activity.is_writing);
    // A reload would take the focus from a text field, and the next keys would act as shortcuts.
    if (this.#isReloadNeeded && !document.activeElement?.matches(".detail input")) {
      Object.assign(this.region, await requestApi("region"));
      this.#isReloadNeeded = false;
      await this.onResultsChange();
    }
    this.#renderStatus();
  }

  /** @param {Job} job */
  #formatJob({ action, stage }) {
    return `${JOB_VERBS[action]} “${getStageLabel(this.region, stage)}”`;
  }

  /** @param {Job} job */
  #showJobResult(job) {
    const result = { done: "has finished.", cancelled: "was cancelled.", failed: `failed. ${removeCommandHints(job.message)}` }[job.state];
    showToast(`${this.#formatJob(job)} ${result}`, { isError: job.state === "failed" });
  }

  #renderStatus() {
    const { job, is_writing: isWriting } = this.activity;
    if (job?.state === "running") {
      showStatus(`${this.#formatJob(job)}… ${removeCommandHints(job.message)}`, createButton("Cancel", null, () => requestApi("job", null, "DELETE")));
    } else {
      showStatus(isWriting ? "The data is being loaded or refreshed, so results may be partial." : describeIncompleteResults(this.region));
    }
  }
}
