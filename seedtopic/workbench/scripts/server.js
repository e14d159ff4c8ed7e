// Requests to the server. Each carries the token.
const token = new URLSearchParams(location.search).get("token");

export async function request(path, options) {
  const address = new URL(path, location.origin);
  address.searchParams.set("token", token);
  const response = await fetch(address, options).catch(() => {
    throw new Error("The workbench does not answer. Your work is saved: start it again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await request(path)).text();

export const post = async (path, fields) => (await request(path, { method: "POST", body: fields })).text();

// Run a job one at a time. Calls that come meanwhile make one more run, and wait for it.
export function oneAtATime(job) {
  let running = Promise.resolve();
  let waiting = null;
  return () => {
    waiting ??= running.then(() => {
      waiting = null;
      return job();
    });
    running = waiting.catch(() => {});
    return waiting;
  };
}
