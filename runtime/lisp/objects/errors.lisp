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

(%deffamily ({type}) (error warning type-error)
  (define-condition simple-{type} (simple-condition {type}) ()))

(%deffamily ({type})
    (program-error control-error parse-error reader-error package-error
     file-error storage-condition)
  (define-condition %simple-{type} (simple-condition {type}) ()))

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

(define-condition cell-error (error) ((%name :initarg :name)))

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

(define-condition arithmetic-error (error)
  ((%operation :initarg :operation :initform nil) (%operands :initarg :operands :initform nil))
  (:report (lambda (condition stream)
             (format stream "arithmetic error ~s signalled" (type-of condition))
             (%tell condition stream "~@[~%Operation was (~s ~{~s~^ ~}).~]" '%operation
                    '%operands))))

(define-condition division-by-zero (arithmetic-error) ())
(define-condition floating-point-overflow (arithmetic-error) ())
(define-condition floating-point-underflow (arithmetic-error) ())
(define-condition floating-point-inexact (arithmetic-error) ())
(define-condition floating-point-invalid-operation (arithmetic-error) ())

(define-condition stream-error (error) ((%stream :initarg :stream)))
(define-condition reader-error (parse-error stream-error) ())

(define-condition end-of-file (stream-error) ((%detail :initarg :detail :initform nil))
  (:report (lambda (condition stream)
             (%tell condition stream "end of file on ~s~@[: ~a~]" '%stream '%detail))))

(define-condition file-error (error) ((%pathname :initarg :pathname)))

(define-condition package-error (error) ((%package :initarg :package)))

(define-condition print-not-readable (error) ((%object :initarg :object))
  (:report (lambda (condition stream)
             (%tell condition stream "~a cannot be printed readably." '%object))))

;;; The readers of their slots, such as TYPE-ERROR-DATUM

(%deffamily ({type} {part} {slot} {what})
    ((simple-condition format-control %control "the format string of a simple CONDITION")
     (simple-condition format-arguments %arguments "the format arguments of a simple CONDITION")
     (type-error datum %datum "the object that had the wrong type")
     (type-error expected-type %type "the type that was wanted")
     (cell-error name %name "the name that had no value or definition")
     (unbound-slot instance %instance "the instance whose slot was unbound")
     (arithmetic-error operation %operation "the operator that failed")
     (arithmetic-error operands %operands "the arguments of the operator that failed")
     (stream-error stream %stream "the stream that failed")
     (file-error pathname %pathname "the pathname of the file that failed")
     (package-error package %package "the package that failed")
     (print-not-readable object %object "the object that could not be printed"))
  (defun {type}-{part} (condition)
    "Return {what}."
    (slot-value (%check-type condition '{type}) '{slot})))
