// Formats values as text.

export const formatNumber = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });
export const formatPercent = (fraction) => `${Math.round(fraction * 100)}%`;
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
export const formatDate = (timestamp) => new Date(timestamp).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
export const capitalizeText = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const formatIdentifier = (identifier) => capitalizeText(identifier.replaceAll("_", " "));

export function formatValue(value) {
  if (value === null || value === undefined) return "–";
  // A large integer is probably an id.
  if (typeof value === "number") return Number.isInteger(value) && Math.abs(value) > 1e6 ? String(value) : formatNumber(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(formatValue).join("; ");
  return typeof value === "object" ? Object.values(value).map(formatValue).join(" ") : value;
}

/** Removes the sentences that name a command or an option, which the page's user may not be able to run. @param {string} text */
export const removeCommandHints = (text) =>
  text.split(/(?<=[.?]) /).filter((sentence) => !/`|\bosmq [a-z]| --[a-z]/.test(sentence)).join(" ");
