"""Manifests, and `offload inspect`: what a product holds, and which GPUs it runs on."""
