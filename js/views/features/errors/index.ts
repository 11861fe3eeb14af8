import type { Feature } from "../../context";
import { FailureBanner } from "./FailureBanner";

export const errors: Feature = { Banner: FailureBanner };
