/** What the client throws, apart from the reason of a signal that was aborted. */
export class MemscopeError extends Error {
  override name = "MemscopeError";
  /** The reply's HTTP status. There is none if the client refused the call itself, or got no reply. */
  readonly status: number | undefined;
  /** The cause, in the server's words if it gave any. */
  readonly detail: string;

  constructor(detail: string, options: {status?: number; cause?: unknown} = {}) {
    const message = options.status === undefined ? detail : `memscope answered ${options.status}: ${detail}`;
    super(printable(message), "cause" in options ? {cause: options.cause} : undefined);
    this.status = options.status;
    this.detail = detail;
  }
}

/** The call or the settings are wrong: 400, 413 or 422, or refused before any request. */
export class InvalidError extends MemscopeError {
  override name = "InvalidError";
}

/** 401: the key is missing or wrong, or the scope does not exist. */
export class UnauthorizedError extends MemscopeError {
  override name = "UnauthorizedError";
}

/** 403: the role is too low, the key is another user's, or the scope is full. */
export class ForbiddenError extends MemscopeError {
  override name = "ForbiddenError";
}

/** 404: there is no such record, or it is another user's. */
export class NotFoundError extends MemscopeError {
  override name = "NotFoundError";
}

/** 409: an id has other content, or a session has another user. */
export class ConflictError extends MemscopeError {
  override name = "ConflictError";
}

/** 429: the scope is past its rate, or the server is full. */
export class ThrottledError extends MemscopeError {
  override name = "ThrottledError";
}

/** 502, 503 or 504. */
export class UnavailableError extends MemscopeError {
  override name = "UnavailableError";
}

/** No whole reply came, or none in time. A write may have been stored all the same. */
export class ConnectionError extends MemscopeError {
  override name = "ConnectionError";
}

const kinds: Record<number, typeof MemscopeError> = {
  400: InvalidError,
  401: UnauthorizedError,
  403: ForbiddenError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidError,
  422: InvalidError,
  429: ThrottledError,
  502: UnavailableError,
  503: UnavailableError,
  504: UnavailableError,
};

export function errorOf(status: number, detail: string): MemscopeError {
  return new (kinds[status] ?? MemscopeError)(detail, {status});
}

// A message ends up in logs and terminals, and may quote a user's id.
function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
