/** Any operation may be refused for these. The status of another code comes from the operation's contract. */
const COMMON_STATUSES: Record<string, number> = {
  invalid_request: 400,
  unauthenticated: 401,
  role_required: 403,
  not_found: 404,
  method_not_allowed: 405,
  too_large: 413,
  unavailable: 503,
};

interface Options extends ErrorOptions {
  retryAfterSeconds?: number;
  status?: number;
}

/** Throw it to refuse a call. One with a status below 500 must change no business fact. */
export class Refusal extends Error {
  /** The code is one of the operation's `x-refusals`. */
  constructor(
    readonly code: string,
    readonly detail = "",
    readonly options: Options = {},
  ) {
    super(`${code}: ${detail}`, options);
  }

  /** The RFC 9457 document, or undefined if the operation does not declare this code. */
  problem(declared: Record<string, number>) {
    const { code, detail, options } = this;
    const status = options.status ?? declared[code] ?? COMMON_STATUSES[code];
    if (status === undefined) return undefined;
    const [type, title] = [`urn:freezeproof:problem:${code}`, code.replaceAll("_", " ")];
    return { type, title, status, code, detail, retry_after_seconds: options.retryAfterSeconds };
  }
}
