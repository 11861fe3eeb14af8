"""What code in a sandbox may use of transformers as it is. Its models are copied like any other."""

from arraylens.libraries.common.allowlist import AllowList

ALLOWED = AllowList(
    # These look for installed packages, which reads files.
    pure={"transformers.utils.import_utils": "is_*_available is_*_greater_or_equal is_*_less_*"},
    lazy_packages=("transformers",),
)
