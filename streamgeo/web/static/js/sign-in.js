// Trades the token for a cookie, then shows the page that was asked for.

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = new TextEncoder().encode(document.getElementById("token").value);
  const headers = { Authorization: `Bearer ${String.fromCharCode(...token)}` };
  const answer = await fetch("/api/session", { method: "POST", headers }).catch(() => null);
  if (answer?.ok) return location.reload();
  document.getElementById("problem").textContent = answer
    ? "That is not this server's token."
    : "The server cannot be reached.";
});
