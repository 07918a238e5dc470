// Telling the editor's server. An error has the server's words, and its `status` if there was an answer.

export const CONFLICT = 409;

export async function post(path, body = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("the editor cannot be reached");
  });
  if (response.ok) return response.json();
  const words = response.status === 401 ? "load this page again, to sign in" : await response.text();
  throw Object.assign(new Error(words), { status: response.status });
}

// Calls `work` again and again, each time so long after the last has ended. A failure waits for the next turn.
export async function keepAsking(pauseMs, work) {
  await work().catch(() => {});
  setTimeout(keepAsking, pauseMs, pauseMs, work);
}
