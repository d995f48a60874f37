// Lists the files of a drop or a file chooser, each as { file, path }, with those inside folders.

// What desktops and Office leave in a folder.
const LEFTOVER = /^(\..*|~\$.*|thumbs\.db|desktop\.ini|__MACOSX)$/i;

export function chosenFiles(files) {
  const listed = [...files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
  return listed.filter(({ path }) => !path.split("/").slice(1).some((name) => LEFTOVER.test(name)));
}

// `unreadable` are the paths that the browser could not open.
export async function droppedFiles(transfer) {
  const [files, unreadable] = [[], []];
  const promised = (call) => new Promise(call);

  async function walk(entry) {
    const path = entry.fullPath.replace(/^\//, "");
    try {
      if (entry.isFile) return files.push({ path, file: await promised((...ends) => entry.file(...ends)) });
      const [reader, children] = [entry.createReader(), []];
      // A reader gives at most 100 entries at a time.
      for (let some; (some = await promised((...ends) => reader.readEntries(...ends))).length; ) children.push(...some);
      children.sort((a, b) => a.name.localeCompare(b.name));
      for (const child of children) if (!LEFTOVER.test(child.name)) await walk(child);
    } catch {
      unreadable.push(path);
    }
  }

  // All at once: the transfer is emptied when its event ends.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry?.isDirectory) await walk(entry);
    else if (file) files.push({ file, path: file.name });
  }
  return { files, unreadable };
}
