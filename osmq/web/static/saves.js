// Tracks the saves that are pending or have failed.

import { createButton, createElement } from "./dom.js";

export class SaveTracker {
  /** @type {Map<string | number, SaveState>} */
  #stateByKey = new Map();

  /** @param {(key: any) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    addEventListener("beforeunload", (event) => this.#stateByKey.size > 0 && event.preventDefault());
  }

  /**
   * Returns the result of `promise`. If it rejects, the item stays marked until it is saved or discarded.
   * @template T @param {string | number} key @param {Promise<T>} promise @param {() => unknown} retry
   */
  async trackSave(key, promise, retry) {
    const state = { isFailed: false };
    this.#setState(key, state);
    try {
      const result = await promise;
      if (this.#stateByKey.get(key) === state) this.discardSave(key);
      return result;
    } catch (error) {
      if (this.#stateByKey.get(key) === state) this.#setState(key, { isFailed: true, message: error.message, retry });
      throw error;
    }
  }

  /** @param {string | number} key */
  hasSave(key) {
    return this.#stateByKey.has(key);
  }

  /** @param {string | number} key */
  discardSave(key) {
    this.#stateByKey.delete(key);
    this.onChange(key);
  }

  /** @param {string | number} key */
  renderBadge(key) {
    const state = this.#stateByKey.get(key);
    return state && createElement(state.isFailed ? "span.badge.failed" : "span.badge.pending", state.isFailed ? "not saved" : "saving…");
  }

  /** @param {string | number} key */
  renderFailure(key) {
    const state = this.#stateByKey.get(key);
    return state?.isFailed && createElement("p.save-failure", `Not saved. ${state.message} `,
      createButton("Retry", null, state.retry), " ", createButton("Discard", null, () => this.discardSave(key)));
  }

  #setState(key, state) {
    this.#stateByKey.set(key, state);
    this.onChange(key);
  }
}
