// MLflow shows a page in a sandbox, where a link to a section is refused, and so are downloads.
document.body.classList.toggle("sandboxed", window.origin === "null" && window !== top);
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = () => {
    document.querySelector(link.hash).scrollIntoView();
    return window === top;
  };
}

// A figure's PNG is stored once, as its image.
for (const link of document.querySelectorAll("a[download$='.png']")) {
  link.href = link.closest("figure").querySelector("img").src;
}

// A large file is stored compressed. Without this script it is downloaded so.
for (const link of document.querySelectorAll("a[download$='.gz']")) {
  const unpack = async (event) => {
    event.preventDefault();
    const packed = await fetch(link.href);
    const stream = packed.body.pipeThrough(new DecompressionStream("gzip"));
    link.href = URL.createObjectURL(await new Response(stream).blob());
    link.download = link.download.slice(0, -".gz".length);
    link.click();
  };
  link.addEventListener("click", unpack, { once: true });
}
