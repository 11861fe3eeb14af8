import type { ISettingRegistry } from "@jupyterlab/settingregistry";
import type { IStateDB } from "@jupyterlab/statedb";
import type { View } from "../../views/view";
import type { Sidebar } from "./Sidebar";

const KEY = "arraylens:view";

/** The order and what is listed are settings. The tab and the filter belong to the workspace. */
export async function remember(
  { panel }: Sidebar,
  settings: ISettingRegistry.ISettings | undefined,
  state: IStateDB | null,
): Promise<void> {
  const applySettings = () => panel.change(settings?.composite as Partial<View>);
  applySettings();
  settings?.changed.connect(applySettings);
  panel.change((await state?.fetch(KEY)) as Partial<View>);
  panel.onChange = (change) => {
    const { tab, filter } = panel.view;
    if ("tab" in change || "filter" in change) void state?.save(KEY, { tab, filter });
    for (const key of ["sort", "everything"] as const) {
      if (key in change && change[key] !== settings?.composite[key]) {
        void settings?.set(key, panel.view[key]);
      }
    }
  };
}
