// The buttons for a floor's picture.

import { byId, setNote } from "../lib/dom.js";
import { add, remove } from "./edits.js";
import { rounded } from "./geometry.js";
import { dismiss, notify, sentence } from "./notice.js";
import { post } from "./server.js";
import { planOn } from "./site.js";
import { planUrl } from "./stage.js";
import { store } from "./store.js";
import { planMovingTool, Scaling } from "./tools.js";

const UNSCALED_BOX_M = [0, 0, 12];

export class Plans {
  constructor(stage) {
    Object.assign(this, { stage, scaling: new Scaling(stage.pointer), moving: planMovingTool(stage.pointer) });
    byId("load-plan").onclick = () => byId("plan-file").click();
    byId("plan-file").onchange = async ({ target }) => {
      await this.#load(target.files[0]).catch((error) => notify(`Not loaded. ${sentence(error.message)}`));
      target.value = "";
    };
    byId("scale-plan").onclick = () => stage.use(this.scaling);
    byId("move-plan").onclick = () => stage.use(this.moving);
    byId("remove-plan").onclick = () => store.change((draft) => remove(draft, "plans", planOn(draft, store.floor)));
  }

  show() {
    const { picture, tool, selecting } = this.stage;
    if (!picture && [this.scaling, this.moving].includes(tool)) this.stage.use(selecting);
    byId("plan-part").hidden = !store.site.has_positions;
    byId("load-plan").className = picture || store.draft.rooms.length ? "" : "primary";
    for (const id of ["scale-plan", "move-plan", "remove-plan"]) byId(id).hidden = !picture;
    byId("scale-plan").ariaPressed = tool === this.scaling;
    byId("move-plan").ariaPressed = tool === this.moving;
    setNote(byId("plan-trouble"), picture?.complaint);
  }

  // It starts as wide as the picture that it replaces, or as another floor's.
  async #load(chosen) {
    const file = await post("plan", chosen);
    const image = Object.assign(new Image(), { src: planUrl(file) });
    await image.decode().catch(() => {
      throw new Error("this picture is damaged");
    });
    dismiss();
    this.stage.forgetPicture(file);
    store.change((draft) => {
      const old = planOn(draft, store.floor);
      const [left, bottom, right] = (old ?? draft.plans[0])?.box_m ?? UNSCALED_BOX_M;
      const box_m = rounded([left, bottom, right, bottom + (right - left) * (image.height / image.width || 1)]);
      if (old) Object.assign(old, { file, box_m });
      else add(draft, "plans", { file, floor: store.floor, box_m });
    });
    this.stage.use(this.scaling);
    this.stage.fit();
  }
}
