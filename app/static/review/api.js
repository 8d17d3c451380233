// The coder's endpoints. A failure throws an Error whose message can be shown as it is.

const PATIENCE_MS = 60_000;
const headers = {
  Accept: "application/json",
  "Content-Type": "application/json",
  "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content,
};

export async function call(url, body, options = {}) {
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(PATIENCE_MS), ...request, ...options }).catch(() => {
    throw new Error("The server did not answer. Check your connection, then try again.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? "The server could not do that. Try again.");
  return reply;
}

const root = document.querySelector("[data-api]")?.dataset.api;

export const post = (name, body, options) => call(root + name, body, options);
export const get = (name, query) => call(`${root}${name}?${new URLSearchParams(query)}`);
