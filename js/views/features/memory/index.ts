import type { Feature } from "../../context";
import { MemoryNote } from "./MemoryNote";
import { MemoryTab } from "./MemoryTab";
import css from "./memory.css";

/** The tab alone, which needs only the answer of `memory.overview`. */
export const memoryTab: Feature = {
  css,
  tabs: [{ id: "memory", label: "Memory", View: MemoryTab }],
};

export const memory: Feature = { ...memoryTab, LayoutNote: MemoryNote };
