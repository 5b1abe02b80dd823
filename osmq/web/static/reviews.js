// Sends reviews in order, each with the review_id that it is based on.

import { TaskQueue, requestApi } from "./api.js";
import { getReviewerName } from "./storage.js";

export class ReviewClient {
  requestQueue = new TaskQueue();
  // For each "FINDING_ID/REVIEW_ID" that this page has superseded, the review_id that superseded it.
  #successorIds = new Map();

  /**
   * Resolves with the updated finding. `baseReviewId` identifies the state that the reviewer saw. The server refuses the
   * review if anyone but this page has reviewed the finding since.
   * @param {number} findingId @param {number | null} baseReviewId @param {ReviewFields} fields @returns {Promise<Finding>}
   */
  saveReview(findingId, baseReviewId, fields) {
    return this.requestQueue.addTask(async () => {
      let reviewId = baseReviewId;
      while (this.#successorIds.has(`${findingId}/${reviewId}`)) reviewId = this.#successorIds.get(`${findingId}/${reviewId}`);
      const { finding } = await requestApi("reviews", { finding_ids: [findingId], review_id: reviewId, reviewer: getReviewerName(), ...fields });
      if (finding.review_id !== reviewId) this.#successorIds.set(`${findingId}/${reviewId}`, finding.review_id);
      return finding;
    });
  }
}
