// The client of the JSON API.

import { capitalizeText, removeCommandHints } from "./format.js";

const REQUEST_TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  /** @param {string} message @param {number} status The HTTP status, or 0 if there was no response. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<Response>} A successful response. */
export async function fetchApi(path, options) {
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...options }).catch(() => {
    throw new ApiError("The server does not respond.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) throw new ApiError("You are signed out. Reload the page to sign in.", 401);
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(capitalizeText(removeCommandHints(error ?? "")) || `The request failed with status ${response.status}.`, response.status);
}

/** @param {string} path @param {object} [body] @param {string} [method] */
export async function requestApi(path, body, method = body ? "POST" : "GET") {
  const options = body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await fetchApi(path, { method, ...options })).json();
}

/** Runs tasks in the order in which they are added. */
export class TaskQueue {
  /** @type {Promise<unknown>} */
  #lastTask = Promise.resolve();

  /** @template T @param {() => Promise<T>} task */
  addTask(task) {
    const result = this.#lastTask.then(task);
    this.#lastTask = result.catch(() => {});
    return result;
  }

  waitUntilIdle() {
    return this.#lastTask;
  }
}
