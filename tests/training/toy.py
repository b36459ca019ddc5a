"""A method that compiles at once, on PICNet's data. As a script, `plural_jax.main` with it."""

import sys

import jax
import jax.numpy as jnp
import optax

from plural_jax.config import picnet
from plural_jax.method import device_mean, example_keys, to_float, to_uint8
from plural_jax.optimiser import Optimiser


class Toy:
    """Learns to undo noise with two linear maps. It depends on the data, the key and Adam."""

    def __init__(self, config):
        self.width = config.model.width
        self.adam = Optimiser(**config.optimiser).build(config.num_steps)

    def init(self, key):
        maps = jax.random.normal(key, (2, 3, self.width)) / 3
        params = {"net": {"down": maps[0], "up": maps[1].T}}
        return {"params": params, "adam": self.adam.init(params)}

    def _run(self, params, batch, key):
        image = to_float(batch["image"])
        noise = jax.vmap(lambda k: jax.random.normal(k, (1, 1, 3)))(example_keys(key, batch))
        noisy = image + 0.1 * noise * batch["hole"]
        output = noisy @ params["net"]["down"] @ params["net"]["up"]
        return jnp.square(output - image).mean((1, 2, 3)), output

    def train_step(self, state, batch, key, axis_name):
        loss = jax.value_and_grad(lambda params: self._run(params, batch, key)[0].mean())
        error, grads = device_mean(loss(state["params"]), axis_name)
        updates, adam = self.adam.update(grads, state["adam"])
        state = {"params": optax.apply_updates(state["params"], updates), "adam": adam}
        return state, {"error": error, "hole": device_mean(batch["hole"].mean(), axis_name)}

    def validate(self, state, batch, key):
        error, output = self._run(state["params"], batch, key)
        figures = {"error": error, "brightness": batch["image"].mean((1, 2, 3))}
        return figures, jnp.stack([to_uint8(output), batch["image"]], 1)

    def weights(self, state):
        return state["params"]

    def with_weights(self, state, weights):
        return state | {"params": weights}


def get_config():
    config = picnet.defaults()
    config.update(num_steps=12, batch_size=4, log_every=2, checkpoint_every=5, validate_every=6)
    config.data.update(train="scikit-image", height=64, width=64)
    config.model.width = 4
    config.optimiser.learning_rate = 0.02
    return config


if __name__ == "__main__":
    from plural_jax.main import main
    from plural_jax.training import picnet_job

    picnet_job.build_method = Toy
    sys.exit(main(["--config", __file__, *sys.argv[1:]]))
