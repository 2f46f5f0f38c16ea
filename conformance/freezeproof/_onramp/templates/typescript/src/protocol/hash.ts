import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import { readContract } from "./contracts";

let vectors: Record<string, { fields: string[] }> | undefined;

/** Computes one of those in contracts/hash-vectors.json, over the fields that it lists. */
export function hash(name: string, source: object): string {
  vectors ??= readContract<Record<string, { fields: string[] }>>("hash-vectors.json");
  const fields = vectors[name]?.fields;
  if (!fields) throw new Error(`hash-vectors.json has no hash named ${name}`);
  const covered = Object.entries(source).filter(([field, value]) => fields.includes(field) && value != null);
  const text = canonicalize(Object.fromEntries(covered))!;
  return `sha256-jcs-1:${createHash("sha256").update(text).digest("hex")}`;
}
