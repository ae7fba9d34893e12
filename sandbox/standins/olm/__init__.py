"""The Operator Lifecycle Manager, flaws included.

Comments cite files under pkg/controller in operator-framework/operator-lifecycle-manager, at commit 992bb09.
"""
