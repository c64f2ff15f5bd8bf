apiVersion: v2
name: gpuprobe
description: A gpuprobe daemon on each GPU node, and stateless hubs on PostgreSQL
version: 0.1.0
appVersion: 0.1.0
