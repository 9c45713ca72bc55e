// root begins every address of a browser that has signed in.
export const { root } = document.body.dataset;

// call returns the API's answer, or throws an error that is fit to show.
export async function call(method, path, body, headers) {
  const response = await fetch(root + path, { method, headers, body: body instanceof FormData ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("baton is not answering. Check that it is running, and try again.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.replace(/\\(\W)|`|\*\*/g, "$1"));
  return answer;
}

let fading;

function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(fading);
  fading = setTimeout(() => (box.hidden = true), 8000);
}

// whileBusy does a button's work, unless it is at work already. A disabled button would lose the focus.
export async function whileBusy(button, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  await work().catch((error) => toast(error.message));
  button.ariaDisabled = null;
}

// latest returns a function that asks after a pause in typing, and shows only the newest answer.
export function latest(ask, show) {
  let timer, asked = 0;
  return () => {
    const mine = ++asked;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const outcome = await ask().then((answer) => [answer], (error) => [null, error]);
      if (mine === asked) show(...outcome);
    }, 120);
  };
}
