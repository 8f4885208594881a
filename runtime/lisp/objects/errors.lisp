;;;; The standard types of condition, with SBCL's words for them.

(define-condition serious-condition () ())
(define-condition error (serious-condition) ())
(define-condition warning () ())
(define-condition style-warning (warning) ())
(define-condition storage-condition (serious-condition) ())
(define-condition program-error (error) ())
(define-condition control-error (error) ())
(define-condition parse-error (error) ())

(define-condition simple-condition ()
  ((%control :initarg :format-control :initform nil)
   (%arguments :initarg :format-arguments :initform nil))
  (:report (lambda (condition stream)
             (format stream "~?" (or (slot-value condition '%control) "")
                     (slot-value condition '%arguments)))))

(defun simple-condition-format-control (condition)
  "Return the format string of a simple CONDITION."
  (slot-value (%check-type condition 'simple-condition) '%control))

(defun simple-condition-format-arguments (condition)
  "Return the format arguments of a simple CONDITION."
  (slot-value (%check-type condition 'simple-condition) '%arguments))

(define-condition simple-error (simple-condition error) ())
(define-condition simple-warning (simple-condition warning) ())
(define-condition simple-type-error (simple-condition type-error) ())
(define-condition %simple-program-error (simple-condition program-error) ())
(define-condition %simple-control-error (simple-condition control-error) ())
(define-condition %simple-parse-error (simple-condition parse-error) ())
(define-condition %simple-reader-error (simple-condition reader-error) ())
(define-condition %simple-package-error (simple-condition package-error) ())
(define-condition %simple-file-error (simple-condition file-error) ())
(define-condition %simple-storage-condition (simple-condition storage-condition) ())

(defvar %*mixed-conditions*
    '(simple-error simple-warning simple-type-error reader-error %simple-program-error
      %simple-control-error %simple-parse-error %simple-reader-error %simple-package-error
      %simple-file-error %simple-storage-condition)
  "Those with more than one parent, which SUBTYPEP must know of even before they are read.")

(define-condition type-error (error)
  ((%datum :initarg :datum)
   (%type :initarg :expected-type)
   (%operator :initarg %operator :initform nil))
  (:report (lambda (condition stream)
             (let ((*print-length* (or *print-length* 20)) (*print-level* (or *print-level* 6)))
               (%tell condition stream "The value ~s is not of type ~s" '%datum '%type)))))

(defun %tell (condition stream control &rest slots)
  (apply #'format stream control (mapcar (lambda (slot) (slot-value condition slot)) slots)))

(defun type-error-datum (condition)
  "Return the object that had the wrong type."
  (slot-value (%check-type condition 'type-error) '%datum))

(defun type-error-expected-type (condition)
  "Return the type that was wanted."
  (slot-value (%check-type condition 'type-error) '%type))

(define-condition cell-error (error) ((%name :initarg :name)))

(defun cell-error-name (condition)
  "Return the name that had no value or definition."
  (slot-value (%check-type condition 'cell-error) '%name))

(define-condition unbound-variable (cell-error) ()
  (:report (lambda (condition stream)
             (%tell condition stream "The variable ~s is unbound." '%name))))

(define-condition undefined-function (cell-error) ()
  (:report (lambda (condition stream)
             (%tell condition stream "The function ~s is undefined." '%name))))

(define-condition unbound-slot (cell-error) ((%instance :initarg :instance))
  (:report (lambda (condition stream)
             (%tell condition stream "The slot ~s is unbound in the object ~s." '%name
                    '%instance))))

(defun unbound-slot-instance (condition)
  "Return the instance whose slot was unbound."
  (slot-value (%check-type condition 'unbound-slot) '%instance))

(define-condition arithmetic-error (error)
  ((%operation :initarg :operation :initform nil) (%operands :initarg :operands :initform nil))
  (:report (lambda (condition stream)
             (format stream "arithmetic error ~s signalled" (type-of condition))
             (%tell condition stream "~@[~%Operation was (~s ~{~s~^ ~}).~]" '%operation
                    '%operands))))

(defun arithmetic-error-operation (condition)
  "Return the operator that failed."
  (slot-value (%check-type condition 'arithmetic-error) '%operation))

(defun arithmetic-error-operands (condition)
  "Return the arguments of the operator that failed."
  (slot-value (%check-type condition 'arithmetic-error) '%operands))

(define-condition division-by-zero (arithmetic-error) ())
(define-condition floating-point-overflow (arithmetic-error) ())
(define-condition floating-point-underflow (arithmetic-error) ())
(define-condition floating-point-inexact (arithmetic-error) ())
(define-condition floating-point-invalid-operation (arithmetic-error) ())

(define-condition stream-error (error) ((%stream :initarg :stream)))
(define-condition reader-error (parse-error stream-error) ())

(defun stream-error-stream (condition)
  "Return the stream that failed."
  (slot-value (%check-type condition 'stream-error) '%stream))

(define-condition end-of-file (stream-error) ((%detail :initarg :detail :initform nil))
  (:report (lambda (condition stream)
             (%tell condition stream "end of file on ~s~@[: ~a~]" '%stream '%detail))))

(define-condition file-error (error) ((%pathname :initarg :pathname)))

(defun file-error-pathname (condition)
  "Return the pathname of the file that failed."
  (slot-value (%check-type condition 'file-error) '%pathname))

(define-condition package-error (error) ((%package :initarg :package)))

(defun package-error-package (condition)
  "Return the package that failed."
  (slot-value (%check-type condition 'package-error) '%package))

(define-condition print-not-readable (error) ((%object :initarg :object))
  (:report (lambda (condition stream)
             (%tell condition stream "~a cannot be printed readably." '%object))))

(defun print-not-readable-object (condition)
  "Return the object that could not be printed."
  (slot-value (%check-type condition 'print-not-readable) '%object))
