// Swagger UI builds an operation's details only when a visitor opens it. Opens a few, and says whether there were any.
(() => {
  const closed = document.querySelectorAll('.swagger-ui .opblock-summary-control[aria-expanded="false"]');
  const next = [...closed].slice(0, 10);
  for (const control of next) control.click();
  return next.length > 0;
})()
