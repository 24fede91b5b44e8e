const tip = document.getElementById("tip");

function showTip(event) {
  const texts = [];
  for (let node = event.target; node.tagName === "MARK"; node = node.parentElement) {
    if (!node.classList.contains("off")) texts.push(node.dataset.tip);
  }
  tip.hidden = !texts.length;
  if (tip.hidden) return;
  tip.textContent = texts.join("\n\n");
  const box = event.target.getBoundingClientRect();
  tip.style.left = "0";
  tip.style.left = `${scrollX + Math.max(Math.min(box.left, innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${scrollY + box.bottom + 6}px`;
}

function filter() {
  const unticked = [...document.querySelectorAll("input:not(:checked)")];
  for (const node of document.querySelectorAll("mark, tr")) {
    node.classList.toggle("off", unticked.some((box) => node.dataset[box.name] === box.value));
  }
}

document.addEventListener("mouseover", showTip);
document.addEventListener("focusin", showTip);
document.addEventListener("keydown", (event) => { if (event.key === "Escape") tip.hidden = true; });
document.addEventListener("change", filter);
addEventListener("pageshow", filter);
