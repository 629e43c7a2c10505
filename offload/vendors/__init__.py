"""All that differs between NVIDIA and AMD, behind one interface."""

from offload.model import VendorName
from offload.plan.vendor import Vendor
from offload.vendors.amdgpu import Amdgpu
from offload.vendors.amdgpu.bare import BareAmdgpu
from offload.vendors.cuda import Cuda

VENDORS: dict[VendorName, type[Vendor]] = {"cuda": Cuda, "hip": Amdgpu}
# For the kind `kernels`, whose code the driver loads with no runtime between.
BARE_VENDORS: dict[VendorName, type[Vendor]] = {"cuda": Cuda, "hip": BareAmdgpu}
