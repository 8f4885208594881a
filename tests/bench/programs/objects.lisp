(progn
  (defclass square () ((side :initarg :side :accessor side)))
  (defmethod area ((it square)) (* (side it) (side it)))
  (loop for i below 100000 sum (area (make-instance 'square :side i))))
