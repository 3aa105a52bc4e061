// Previews without leaving the page, so that the chosen files survive a mistake.
const form = document.querySelector("#upload");
const button = document.querySelector("#preview");
const outcome = document.querySelector("#outcome");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  button.textContent = "Reading the files…";
  try {
    const response = await fetch(location.href, { method: "POST", body: new FormData(form) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    outcome.replaceChildren(...page.querySelector("#outcome").childNodes);
  } catch {
    const notice = Object.assign(document.createElement("p"), {
      className: "notice error",
      textContent:
        "The upload failed. If you edited a file after choosing it, choose it again. " +
        "Otherwise check that the server is running and that you are still logged in.",
    });
    outcome.replaceChildren(notice);
  }
  button.disabled = false;
  button.textContent = "Preview";
  outcome.focus();
  scrollTo(0, 0);
});

// A preview of other settings must not be confirmed by mistake.
form.addEventListener("input", () => outcome.querySelector("section")?.remove());

// The browser cannot point to a wrong value inside a closed section.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
