const MAX_OFFERED = 8;

/** The name that is being typed at the caret, and the expression before its dot, if it has one. */
export interface Word {
  start: number;
  prefix: string;
  base: string | null;
}

export function wordAt(text: string, caret: number): Word | null {
  const before = text.slice(0, caret);
  const quotes = before.replace(/'[^']*'|"[^"]*"/g, "");
  if (/['"]/.test(quotes) || /^[\p{L}\p{N}_]/u.test(text.slice(caret))) return null;
  const prefix = /[\p{L}\p{N}_]*$/u.exec(before)?.[0] ?? "";
  const start = caret - prefix.length;
  if (/^\d/.test(prefix)) return null;
  if (before[start - 1] !== ".") return prefix ? { start, prefix, base: null } : null;
  const base = operandEndingAt(before, start - 1);
  return /^[^\d.]/.test(base) ? { start, prefix, base } : null;
}

/** Walks back over names, dots and balanced brackets. */
function operandEndingAt(text: string, end: number): string {
  let start = end;
  for (let depth = 0; start > 0; start--) {
    const char = text.charAt(start - 1);
    if (")]".includes(char)) depth++;
    else if ("([".includes(char) && depth > 0) depth--;
    else if (depth === 0 && !/[\p{L}\p{N}_.]/u.test(char)) break;
  }
  return text.slice(start, end);
}

/** The names that go on from a prefix, shortest first. A name that is complete needs none. */
export function offered(names: Iterable<string>, prefix: string): string[] {
  const found = [...names].filter((name) => name.startsWith(prefix));
  if (found.includes(prefix)) return [];
  const order = (a: string, b: string) => (prefix && a.length - b.length) || a.localeCompare(b);
  return found.sort(order).slice(0, MAX_OFFERED);
}
