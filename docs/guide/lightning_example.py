"""Train under DDP, tune the band on validation, and test it from the checkpoint.

    python docs/guide/lightning_example.py train model.ckpt
    python docs/guide/lightning_example.py test model.ckpt

Data: Breast Cancer Wisconsin (Wolberg, Street and Mangasarian; CC BY 4.0), from scikit-learn.
"""

import sys

import lightning
import torch
from sklearn.datasets import load_breast_cancer
from torch.utils.data import DataLoader, TensorDataset, random_split
from torchmetrics import MetricCollection

from grayzone.torch import (
    BandSearch,
    BandStatistic,
    ExpectedCalibrationError,
    IndetSnSpTensorModule,
)

BUDGET = 0.2
Batch = list[torch.Tensor]


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.net = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Linear(3, 1))
        self.ece = ExpectedCalibrationError(from_logits=True)
        self.search = BandSearch(budgets=[BUDGET])
        self.thresholds = IndetSnSpTensorModule()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.05)

    def training_step(self, batch: Batch) -> torch.Tensor:
        features, labels, _ = batch
        logits = self.net(features)[:, 0]
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels.float())

    def validation_step(self, batch: Batch) -> None:
        features, labels, ids = batch
        logits = self.net(features)
        self.search.update(logits, labels, ids=ids)
        self.ece.update(logits, labels)
        self.log("val_ece", self.ece)

    def on_validation_epoch_end(self) -> None:
        self.log_dict(self.search.compute())  # the same on every rank
        self.thresholds.update(self.search.sn_eq_sp_graph())
        self.search.reset()

    def on_test_start(self) -> None:
        band = self.thresholds.band(BUDGET)
        metrics = {name: BandStatistic(band, name) for name in ("sn", "sp", "indet_frac")}
        self.statistics = MetricCollection(metrics, prefix="test_")

    def test_step(self, batch: Batch) -> None:
        features, labels, _ = batch
        self.statistics.update(self.net(features), labels)

    def on_test_epoch_end(self) -> None:
        self.log_dict(self.statistics.compute())


def loaders() -> list[DataLoader]:
    data = load_breast_cancer()
    features = torch.tensor(data.data[:, [1, 4, 8]], dtype=torch.float32)  # three weak ones
    rows = TensorDataset(features, torch.tensor(1 - data.target), torch.arange(len(features)))
    splits = random_split(rows, [256, 157, 156], torch.Generator().manual_seed(0))
    return [DataLoader(split, batch_size=32) for split in splits]


def main(step: str, checkpoint: str) -> None:
    lightning.seed_everything(0)
    training, validation, test = loaders()
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    if step == "train":
        model = Classifier()
        trainer = lightning.Trainer(
            accelerator="cpu", devices=2, strategy="ddp", max_epochs=10, **quiet
        )
        trainer.fit(model, training, validation)
        trainer.save_checkpoint(checkpoint)
    else:
        model = Classifier.load_from_checkpoint(checkpoint)
        trainer = lightning.Trainer(accelerator="cpu", devices=1, **quiet)
        trainer.test(model, test, verbose=False)
    if trainer.is_global_zero:
        print(model.thresholds.band(BUDGET))
        print({name: value.item() for name, value in trainer.callback_metrics.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
