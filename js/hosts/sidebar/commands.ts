import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { ICommandPalette } from "@jupyterlab/apputils";
import { FEATURES } from "../../views/features";
import { VARIABLES } from "../../views/view";
import type { Sidebar } from "./Sidebar";

export function addCommands(
  app: JupyterFrontEnd,
  sidebar: Sidebar,
  palette: ICommandPalette | null,
): void {
  const add = (name: string, options: Parameters<typeof app.commands.addCommand>[1]) => {
    app.commands.addCommand(`arraylens:${name}`, options);
    palette?.addItem({ command: `arraylens:${name}`, category: "arraylens" });
  };
  const open = () => {
    app.shell.activateById(sidebar.id);
    sidebar.focus();
  };
  add("open", { label: "Show arraylens", execute: open });
  for (const { id, label } of [VARIABLES, ...FEATURES.flatMap(({ tabs }) => tabs ?? [])]) {
    const execute = () => {
      sidebar.panel.change({ tab: id });
      open();
    };
    add(`show-${id}`, { label: `Show ${label} in arraylens`, execute });
  }
  add("pause", {
    label: "Pause arraylens",
    isToggled: () => sidebar.panel.view.paused,
    execute: () => sidebar.panel.change({ paused: !sidebar.panel.view.paused }),
  });
}
