// Swagger UI builds an operation's details only when a visitor opens it, and of a long list only the rows in view.
// Asks for a little more of that, and says whether there was any.
(() => {
  const list = document.querySelector(".swagger-ui .operations-virtual:not([data-pagecut-whole])");
  if (list) {
    list.setAttribute("data-pagecut-whole", "");
    scrollTo({ top: 0, behavior: "instant" });
    dispatchEvent(new Event("pagecut-tall-window")); // prelude.js hears this in the page's own world
    return true;
  }
  // All or none: if time decided how many are opened, the text would change from night to night.
  const MOST_OPERATIONS = 50;
  if (document.querySelectorAll(".swagger-ui .opblock-summary-control").length > MOST_OPERATIONS) return false;
  const closed = document.querySelectorAll('.swagger-ui .opblock-summary-control[aria-expanded="false"]');
  const next = [...closed].slice(0, 10);
  for (const control of next) control.click();
  return next.length > 0;
})()
