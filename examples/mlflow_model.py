"""Package a model file for MLflow, whose own server then answers requests.

python examples/mlflow_model.py run/model.riskpath packaged
mlflow models serve --model-uri packaged --env-manager local --host 127.0.0.1 --port 5001
"""

import sys

import mlflow

import riskpath as rp


class RiskPathModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        self.model = rp.load(context.artifacts["model"])

    def predict(self, context, model_input, params=None):
        answers = {"prediction": self.model.predict(model_input).tolist()}
        if self.model.classes:
            shares = self.model.predict_proba(model_input).T.tolist()
            names = (f"probability_{label}" for label in self.model.classes)
            answers |= zip(names, shares, strict=True)
        return answers


def package(model_file, folder):
    certificate = rp.load(model_file).certificate
    # MLflow stores this file itself rather than a pickle.
    mlflow.pyfunc.save_model(
        folder,
        python_model=__file__,
        artifacts={"model": model_file},
        pip_requirements=[f"riskpath=={rp.__version__}"],
        metadata={"certificate": certificate and certificate.to_dict()},
    )


if __name__ == "__main__":
    package(*sys.argv[1:])
else:
    mlflow.models.set_model(RiskPathModel())
