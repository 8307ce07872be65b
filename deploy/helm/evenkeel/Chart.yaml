apiVersion: v2
name: evenkeel
description: An xDS control plane that keeps every server of a fleet equally busy.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.26.0-0"
