// What the page shows, in the form of `View` in ../view.rs.
(selectors, QUOTED, FRAME, MOUNT, CAPTCHA) => {
  const MOST_NODES = 200000;
  const MEDIA = ["img", "svg", "canvas", "video", "iframe", "embed", "object", "input"];
  const mountName = new RegExp(MOUNT, "i");
  const view = {
    title: String(document.title),
    headings: [],
    runs: [],
    outline: [],
    mounts: {},
    has_media: false,
    has_scripts: document.querySelector("script") !== null,
    has_password: document.querySelector("input[type=password i]") !== null,
    has_captcha: document.querySelector(CAPTCHA) !== null,
    fields: [],
    pictures: 0,
  };
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const isShown = (element) => {
    // An element with no box of its own shows if its parent does.
    while (element && getComputedStyle(element).display === "contents") element = parentOf(element);
    return Boolean(element?.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true }));
  };

  const isData = !document.contentType.includes("html");
  const mountsOver = new Map();
  const fill = (node) => mountsOver.get(node)?.forEach((name) => (view.mounts[name] = true));
  const [roots, lesser] = [[document], []];
  const pending = document.body ? [document.body] : [document.documentElement].filter(Boolean);
  for (let seen = 0; pending.length && seen < MOST_NODES; seen++) {
    const node = pending.pop();
    if (node.nodeType === Node.TEXT_NODE && node.data.trim() && isShown(parentOf(node))) {
      const isIn = (selector) => parentOf(node).closest(selector) !== null;
      const role = isData ? "data" : isIn(QUOTED) ? "quoted" : isIn("a") ? "link" : "plain";
      view.runs.push({ text: node.data, role, is_in_frame: isIn(FRAME) });
      if (!/^\s*loading\W*$/i.test(node.data)) fill(node);
    }
    if (node.nodeType !== Node.ELEMENT_NODE) continue;
    const tag = node.localName;
    if (["script", "style", "noscript", "template"].includes(tag)) continue;
    let mounts = mountsOver.get(node) ?? [];
    const id = node.getAttribute("id") ?? "";
    if (mountName.test(`${tag}#${id}`)) {
      mounts = [...new Set([...mounts, `${tag}#${id}`])];
      view.mounts[`${tag}#${id}`] ??= false;
    }
    if (isShown(node)) {
      view.outline.push(`${parentOf(node)?.localName} ${tag}`);
      if (MEDIA.includes(tag)) {
        const box = node.getBoundingClientRect();
        // A tracking pixel is no picture.
        if (box.width > 2 && box.height > 2) {
          view.has_media = true;
          fill(node);
        }
      }
      if (tag === "img") view.pictures++;
      if (tag === "input" || tag === "textarea") view.fields.push(String(node.type));
      if (tag === "h1") view.headings.push(node.innerText ?? "");
      else if (tag === "h2" || node.role === "alert") lesser.push(node.innerText ?? "");
    }
    const inner = node.shadowRoot ?? (tag === "iframe" ? node.contentDocument?.body : null);
    if (node.shadowRoot) roots.push(node.shadowRoot);
    const children = [...(inner?.childNodes ?? []), ...node.childNodes];
    for (const child of children.reverse()) {
      mountsOver.set(child, mounts);
      pending.push(child);
    }
  }
  view.headings = view.headings.concat(lesser);
  view.outline = [...new Set(view.outline)];

  const counts = (element) => isShown(element) || element.closest("head") !== null;
  const has = (root, selector) => [...root.querySelectorAll(selector)].some(counts);
  try {
    view.matches = selectors.map((selector) => roots.some((root) => has(root, selector)));
  } catch {
    return "bad selector";
  }
  return view;
}
