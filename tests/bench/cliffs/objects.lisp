;; Making instances and calling methods and accessors.
(defclass rect () ((w :initarg :w :accessor w) (h :initarg :h :accessor h)))
(defclass square () ((side :initarg :side :accessor side)))
(defmethod area ((s rect)) (* (w s) (h s)))
(defmethod area ((s square)) (* (side s) (side s)))
(format t "~d~%" (loop for i below 750000
                       sum (area (if (evenp i)
                                     (make-instance 'rect :w i :h 3)
                                     (make-instance 'square :side (mod i 100))))))
