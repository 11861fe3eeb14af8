import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from "@jupyterlab/application";
import { ICommandPalette } from "@jupyterlab/apputils";
import { IConsoleTracker } from "@jupyterlab/console";
import { INotebookTracker } from "@jupyterlab/notebook";
import { ISettingRegistry } from "@jupyterlab/settingregistry";
import { IStateDB } from "@jupyterlab/statedb";
import { addCommands } from "./commands";
import type { Owner } from "./editing";
import { remember } from "./remember";
import { Sidebar } from "./Sidebar";

const ID = "arraylens:sidebar";

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  consoles: IConsoleTracker | null,
  restorer: ILayoutRestorer | null,
  palette: ICommandPalette | null,
  registry: ISettingRegistry | null,
  state: IStateDB | null,
): void {
  const sidebar = new Sidebar(app.shell);
  app.shell.add(sidebar, "right", { rank: 50 });
  restorer?.add(sidebar, sidebar.id);

  addCommands(app, sidebar, palette);
  void Promise.resolve(registry?.load(ID)).then((settings) => remember(sidebar, settings, state));

  // Any other kind of tab leaves the panel on the notebook that was active before it.
  const followActive = () => {
    const active = app.shell.currentWidget;
    if (active && (notebooks.has(active) || consoles?.has(active))) sidebar.follow(active as Owner);
  };
  app.shell.currentChanged?.connect(followActive);
  consoles?.widgetAdded.connect(followActive);
  notebooks.widgetAdded.connect(async (_, notebook) => {
    await Promise.all([notebook.context.ready, app.restored]);
    followActive();
    if (notebook.model?.getMetadata("arraylens")?.open) app.shell.activateById(sidebar.id);
  });
  void app.restored.then(followActive);
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: ID,
  description: "Shows the dtypes, shapes, strides and memory of a kernel's variables.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [IConsoleTracker, ILayoutRestorer, ICommandPalette, ISettingRegistry, IStateDB],
  activate,
};

export default plugin;
