export function Stale({ onRefresh }: { onRefresh(): void }) {
  return (
    <p class="note warning" role="status">
      Stale: a cell has run since.{" "}
      <button type="button" class="link" onClick={onRefresh}>
        Refresh
      </button>
    </p>
  );
}
