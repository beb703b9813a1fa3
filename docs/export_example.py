"""Train a model of three labels with weight averaging, and serve its decisions without torch.

    pip install lightning scikit-learn onnx onnxscript onnxruntime
    python docs/export_example.py FOLDER

The folder then has the checkpoint, the ONNX model, and torch's decisions on some test images.
Data: the digits of Alpaydin and Kaynak (CC BY 4.0), from scikit-learn.
"""

import sys
from pathlib import Path

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import EMAWeightAveraging
from sklearn.datasets import load_digits
from torch.utils.data import DataLoader, TensorDataset

import grayzone as gz
from grayzone.torch import BandLayer, BandSearch

LABELS = {"even": [0, 2, 4, 6, 8], "large": [5, 6, 7, 8, 9], "looped": [0, 6, 8, 9]}
RULE = gz.Targets(sn=0.97, sp=0.97)


class Tagger(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.net = torch.nn.Linear(64, len(LABELS))
        self.decide = BandLayer(len(LABELS))
        self.search = BandSearch(RULE, outputs=list(LABELS), layer=self.decide)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.decide(self.net(images))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.05)

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        images, labels = batch
        return torch.nn.functional.binary_cross_entropy_with_logits(self.net(images), labels)

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        images, labels = batch
        self.search.update(self.net(images), labels)  # Lightning has swapped the average in

    def on_validation_epoch_end(self) -> None:
        self.log_dict(self.search.compute())  # which also updates self.decide
        self.search.reset()


def parts() -> list[TensorDataset]:
    """For training, validation and testing."""
    pixels, digits = load_digits(return_X_y=True)
    labels = np.transpose([np.isin(digits, members) for members in LABELS.values()])
    columns = [torch.tensor(each, dtype=torch.float32) for each in (pixels / 16, labels)]
    return [TensorDataset(*(column[start::3] for column in columns)) for start in range(3)]


def main(folder: Path) -> None:
    lightning.seed_everything(0)
    training, validation, test = parts()
    trainer = lightning.Trainer(
        accelerator="cpu",
        max_epochs=5,
        callbacks=[EMAWeightAveraging(decay=0.9, update_starting_at_epoch=1)],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    model = Tagger()
    trainer.fit(model, DataLoader(training, 32, shuffle=True), DataLoader(validation, 200))
    # The average can move after the last validation, so tune once more on the final weights.
    trainer.validate(model, DataLoader(validation, 200), verbose=False)
    trainer.save_checkpoint(folder / "model.ckpt")

    model, images = Tagger.load_from_checkpoint(folder / "model.ckpt").eval(), test.tensors[0]
    any_batch = [{0: torch.export.Dim.DYNAMIC}]
    torch.onnx.export(
        model, (images,), folder / "model.onnx", dynamo=True, dynamic_shapes=any_batch
    )
    np.savez(folder / "test.npz", images=images.numpy(), decisions=model(images).numpy())
    print(dict(zip(LABELS, model.decide.bands, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
