// A desk's lease on one request. The service knows it by the time at which it was last claimed.
import { call } from "./api.js";

const HOURS = 0.5;

export class Lease {
  constructor(api, held = null) {
    this.api = api;
    this.held = held; // {reading_id, claimed_at}
  }

  // Returns the id of the reading, if there is one to claim.
  async claim(wanted) {
    const { claims: [claim = null] } = await call("POST", `${this.api}/claims`, { ...wanted, hours: HOURS });
    this.held = claim;
    return claim?.reading_id;
  }

  // This also takes it up again after a release. It is refused if a colleague has come between.
  renew() {
    return this.claim({ reading_ids: [this.held.reading_id], renews: this.held.claimed_at });
  }

  // A lease that cannot be given back runs out by itself.
  async release() {
    if (!this.held) return;
    const { reading_id: id, claimed_at } = this.held, query = new URLSearchParams({ claimed_at });
    await call("DELETE", `${this.api}/claims/${id}?${query}`, undefined, { keepalive: true }).catch(() => {});
  }
}
