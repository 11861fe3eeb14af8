import type { ConsolePanel } from "@jupyterlab/console";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { Host } from "../../views/context";

export type Owner = NotebookPanel | ConsolePanel;

/** What the panel may do to the notebook or console whose variables it shows. */
export function editing(owner: Owner): Host {
  if ("console" in owner) {
    return {
      insert(code) {
        const prompt = owner.console.promptCell?.model.sharedModel;
        prompt?.setSource([prompt.getSource(), code].filter(Boolean).join("\n"));
        owner.activate();
      },
    };
  }
  const notebook = owner.content;
  const select = (index: number) => {
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    void notebook.scrollToItem(index);
    owner.activate();
  };
  return {
    insert(code) {
      const index = notebook.activeCellIndex + 1;
      notebook.model?.sharedModel.insertCell(index, { cell_type: "code", source: code });
      select(index);
    },
    goToCell(id) {
      const index = notebook.widgets.findIndex((cell) => cell.model.id === id);
      if (index >= 0) select(index);
    },
  };
}
