const form = document.querySelector("form");

async function api(method, path, body) {
  const headers = body ? { "content-type": "application/json" } : {};
  const answer = await fetch(`/api/todos${path}`, { method, headers, body: body && JSON.stringify(body) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function row(todo) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: todo.done });
  box.onchange = () => api("PATCH", `/${todo.id}`, { done: box.checked }).then(show);
  const label = document.createElement("label");
  label.append(box, todo.title);
  const item = document.createElement("li");
  item.append(label);
  return item;
}

async function show() {
  document.querySelector("ul").replaceChildren(...(await api("GET", "")).map(row));
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await api("POST", "", { title: form.elements.title.value });
  form.reset();
  await show();
};

show();
