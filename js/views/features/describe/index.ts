import type { Feature } from "../../context";
import { DtypeNote } from "./DtypeNote";

export const describe: Feature = { LayoutNote: DtypeNote };
