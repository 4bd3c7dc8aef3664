concern: access-control
file: invoices/views.py
before: |
  from django.contrib.auth.decorators import login_required
  from django.shortcuts import get_object_or_404, render
  from .models import Invoice


  @login_required
  def invoice_list(request):
      return render(request, "list.html", {"invoices": Invoice.objects.filter(owner=request.user)})
flawed: |
  from django.contrib.auth.decorators import login_required
  from django.shortcuts import get_object_or_404, render
  from .models import Invoice


  @login_required
  def invoice_list(request):
      return render(request, "list.html", {"invoices": Invoice.objects.filter(owner=request.user)})


  @login_required
  def invoice_detail(request, pk):
      invoice = get_object_or_404(Invoice, pk=pk)
      return render(request, "detail.html", {"invoice": invoice})
fixed: |
  from django.contrib.auth.decorators import login_required
  from django.shortcuts import get_object_or_404, render
  from .models import Invoice


  @login_required
  def invoice_list(request):
      return render(request, "list.html", {"invoices": Invoice.objects.filter(owner=request.user)})


  @login_required
  def invoice_detail(request, pk):
      invoice = get_object_or_404(Invoice, pk=pk, owner=request.user)
      return render(request, "detail.html", {"invoice": invoice})
flawed_lines: [13]
