// Keeps what the user typed. Editing an example or someone's link starts a new draft, and harms no older one.

export interface Draft {
  id: string;
  title: string;
  fragment: string;
}

const KEY = "fanlight-drafts";
const KEPT = 12;

/** The drafts, latest first. */
export function drafts(): Draft[] {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? "[]");
  } catch {
    return [];
  }
}

/** Returns whether the browser stored it. */
export function saveDraft(draft: Draft): boolean {
  try {
    localStorage.setItem(KEY, JSON.stringify([draft, ...drafts().filter(({ id }) => id !== draft.id)].slice(0, KEPT)));
    return true;
  } catch {
    return false;
  }
}
