"""Why a pod has no EFA, or too little."""
