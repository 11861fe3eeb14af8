import type { ISessionContext } from "@jupyterlab/apputils";
import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { version } from "../../../package.json";
import { type Link, Store } from "../../store";

const TARGET = "arraylens";
/** Work that ends sooner than this is not worth showing, or redrawing for. */
const BUSY_MS = 250;
const ALIVE = ["starting", "busy", "idle"];

// A failed import would set sys.last_value. A spec with no origin is only a folder of that name.
const ATTACH = `(lambda spec: __import__("arraylens.kernel.comm").kernel.comm.attach()
  if spec and spec.origin else None)(__import__("importlib.util").util.find_spec("arraylens"))`;

interface Evaluated {
  status: string;
  data?: { "text/plain": string };
  ename?: string;
  evalue?: string;
}

interface Content {
  comm_id?: string;
  data?: { json?: string };
  execution_state?: string;
  restart?: boolean;
}

interface Comm {
  id: string;
  kernel: Kernel.IKernelConnection;
  /** Names the kernel's process, and so changes when another client restarts it. */
  process: string;
}

/** Keeps one notebook's or console's store joined to whichever kernel it has. */
export class Connection {
  readonly store = new Store();
  private comm: Comm | null = null;
  private leaving: { process: string; timer: number } | null = null;
  private busyTimer?: number;
  private wanted = false;
  /** Whether the first kernel has been chosen, or declined. */
  private settled = false;
  /** The attempt to attach that is under way or has had its answer. */
  private attempt: object | null = null;

  constructor(private readonly session: ISessionContext) {
    session.kernelChanged.connect(() => this.retry());
    session.statusChanged.connect((_, status) => this.onStatus(status));
    session.iopubMessage.connect((_, message) => this.onMessage(message));
    session.connectionStatusChanged.connect((_, status) => {
      // Messages may have been lost, or the kernel replaced, while the socket was down.
      if (status === "connected" && this.comm) this.retry();
    });
    void session.ready.then(() => {
      this.settled = true;
      return this.attach();
    });
  }

  /** The kernel is left alone until the panel has been seen on this notebook. */
  start(): void {
    this.wanted = true;
    void this.attach();
  }

  retry(): void {
    this.reset({ state: "connecting" });
  }

  close(): void {
    this.wanted = false;
    this.retry();
  }

  private reset(link: Link): void {
    const { comm } = this;
    clearInterval(this.leaving?.timer);
    this.comm = this.attempt = this.leaving = null;
    if (comm && link.state === "connecting") send(comm, "comm_close", {});
    this.store.disconnect(link);
    if (link.state === "connecting") void this.attach();
  }

  private onStatus(status: Kernel.Status): void {
    clearTimeout(this.busyTimer);
    if (status === "busy")
      this.busyTimer = window.setTimeout(() => this.store.set({ busy: true }), BUSY_MS);
    else if (this.store.state.busy) this.store.set({ busy: false });
    if (status === "restarting" || status === "autorestarting") this.reset({ state: "restarting" });
    else if (status === "dead") this.reset({ state: "dead" });
    else if (status === "idle") void this.attach();
  }

  private onMessage(message: KernelMessage.IMessage): void {
    const { msg_type, session } = message.header;
    const content = message.content as Content;
    if (this.comm && content.comm_id === this.comm.id) {
      if (msg_type === "comm_msg") this.store.receive(content.data?.json ?? "");
      else this.fail("The kernel closed the connection.");
    } else if (msg_type === "execute_input") {
      // This cell may be the one that installs arraylens, so look again when it has finished.
      if (this.store.state.link.state === "missing") this.attempt = null;
    }
    if (msg_type === "shutdown_reply" && content.restart && this.comm) this.awaitSuccessor(session);
    // The server itself announces the other states.
    const alive = msg_type === "status" && ALIVE.includes(content.execution_state ?? "");
    const known = this.comm?.process ?? this.leaving?.process;
    if (alive && known && session !== known) {
      this.comm = null;
      this.retry();
    }
  }

  /** Another client is restarting the kernel. The new one may be silent until it is spoken to. */
  private awaitSuccessor(process: string): void {
    this.reset({ state: "restarting" });
    const ask = () => this.session.session?.kernel?.requestKernelInfo().catch(() => undefined);
    this.leaving = { process, timer: window.setInterval(ask, 1000) };
  }

  private fail(message: string): void {
    this.reset({ state: "failed", message });
    this.attempt = {};
  }

  private async attach(): Promise<void> {
    const kernel = this.session.session?.kernel;
    if (!this.wanted || this.attempt || this.leaving) return;
    if (!kernel) {
      if (this.settled) this.store.disconnect({ state: "no-kernel" });
      return;
    }
    const attempt = {};
    this.attempt = attempt;
    if (kernel.status === "busy") this.onStatus("busy");
    try {
      const outcome = await greet(kernel);
      if (this.attempt !== attempt) return;
      if ("state" in outcome) this.store.disconnect(outcome);
      else this.open(outcome);
    } catch (error) {
      if (this.attempt === attempt) this.fail(String(error));
    }
  }

  private open(comm: Comm): void {
    this.comm = comm;
    send(comm, "comm_open", {});
    this.store.connect((message) => send(comm, "comm_msg", message));
  }
}

/** Has the kernel get ready for a comm, with an execution that leaves no trace. */
async function greet(kernel: Kernel.IKernelConnection): Promise<Comm | Link> {
  const language = (await kernel.info).language_info.name;
  if (language.toLowerCase() !== "python") return { state: "not-python", language };
  for (;;) {
    const { content, header } = await kernel.requestExecute({
      code: "",
      silent: true,
      store_history: false,
      stop_on_error: false,
      user_expressions: { version: ATTACH },
    }).done;
    if (content.status === "error") return { state: "failed", message: content.evalue };
    if (content.status !== "ok") continue; // aborted, behind a cell that failed
    const { data, ename, evalue } = content.user_expressions.version as unknown as Evaluated;
    if (!data) return { state: "failed", message: `${ename}: ${evalue}` };
    const found = data["text/plain"].replaceAll("'", "");
    if (found === "None") return { state: "missing" };
    if (found !== version) return { state: "mismatch", kernel: found, panel: version };
    return { id: Math.random().toString(36).slice(2), kernel, process: header.session };
  }
}

/** A raw message stays on the main shell, where JupyterLab's comms may go over a subshell. */
function send({ id, kernel }: Comm, type: "comm_open" | "comm_msg" | "comm_close", data: object) {
  if (kernel.isDisposed || kernel.status === "dead") return;
  const message = KernelMessage.createMessage<KernelMessage.ICommOpenMsg<"shell">>({
    msgType: type as "comm_open",
    channel: "shell",
    session: kernel.clientId,
    username: kernel.username,
    content: { comm_id: id, target_name: TARGET, data: data as never },
  });
  kernel.sendShellMessage(message, false, true).done.catch(() => undefined);
}
