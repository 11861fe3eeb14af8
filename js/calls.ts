import type { Failure, Methods, Progress, Protocol, Reply } from "./protocol";

export type Send = (message: Protocol["to_kernel"]) => void;
export type Method = keyof Methods;
export type Params<M extends Method> = Methods[M]["params"];
export type Result<M extends Method> = Methods[M]["result"];

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
}

interface Pending extends CallOptions {
  resolve: (result: never) => void;
  reject: (error: Error) => void;
}

/** Pairs calls with their replies. There is no timeout, since a call may wait behind a long cell. */
export class Calls {
  private readonly pending = new Map<string, Pending>();
  private count = 0;

  constructor(
    private readonly viewer: string,
    private readonly send: Send,
  ) {}

  call<M extends Method>(method: M, params: Params<M>, options: CallOptions = {}) {
    const id = `${this.viewer}-${this.count++}`;
    return new Promise<Result<M>>((resolve, reject) => {
      this.pending.set(id, { ...options, resolve, reject });
      try {
        this.send({ type: "call", id, method, params: { ...params } });
      } catch (error) {
        this.pending.delete(id);
        reject(error);
      }
    });
  }

  receive(message: Progress | Reply | Failure): void {
    const id = message.id ?? "";
    const call = this.pending.get(id);
    if (!call) return; // another viewer's
    if (message.type === "progress" && !call.signal?.aborted) {
      call.onProgress?.(message.fraction);
      this.send({ type: "resume", id });
      return;
    }
    this.pending.delete(id);
    if (message.type === "reply") {
      call.resolve(message.result as never);
    } else if (message.type === "failure") {
      call.reject(new Error(message.message));
    } else {
      this.send({ type: "cancel", id });
      call.reject(new Error("Cancelled."));
    }
  }

  /** Fails every call that will now never be answered. */
  abandon(reason: string): void {
    for (const call of this.pending.values()) call.reject(new Error(reason));
    this.pending.clear();
  }
}
